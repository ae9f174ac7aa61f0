set(MODULE_NAME ManifoldVAE)

set(MODULE_PYTHON_SCRIPTS
  ManifoldVAE.py
  ManifoldVAELib/Charts.py
  ManifoldVAELib/ColorSection.py
  ManifoldVAELib/Figures.py
  ManifoldVAELib/Inputs.py
  ManifoldVAELib/Logic.py
  ManifoldVAELib/MapViews.py
  ManifoldVAELib/ModelNodes.py
  ManifoldVAELib/ModelSection.py
  ManifoldVAELib/ScanList.py
  ManifoldVAELib/Widget.py
  ManifoldVAELib/__init__.py
  manifold_vae/__init__.py
  manifold_vae/bundled.py
  manifold_vae/cli.py
  manifold_vae/clinical/__init__.py
  manifold_vae/clinical/colouring.py
  manifold_vae/clinical/matching.py
  manifold_vae/clinical/subjects.py
  manifold_vae/commands.py
  manifold_vae/evaluation.py
  manifold_vae/maps/__init__.py
  manifold_vae/maps/grid.py
  manifold_vae/maps/plot.py
  manifold_vae/maps/thumbnails.py
  manifold_vae/maps/tsne.py
  manifold_vae/model.py
  manifold_vae/scans/__init__.py
  manifold_vae/scans/canvas.py
  manifold_vae/scans/cohort.py
  manifold_vae/scans/intensity.py
  manifold_vae/scans/slicing.py
  manifold_vae/tasks.py
  manifold_vae/vae/__init__.py
  manifold_vae/vae/network.py
  manifold_vae/vae/objective.py
  manifold_vae/vae/recipes.py
  manifold_vae/vae/training.py
  )

set(MODULE_PYTHON_RESOURCES
  Resources/Icons/ManifoldVAE.png
  Resources/Samples/generated-01.nrrd
  Resources/Samples/generated-02.nrrd
  Resources/Samples/generated-03.nrrd
  Resources/Samples/generated-04.nrrd
  Resources/Samples/generated-05.nrrd
  Resources/Samples/generated-06.nrrd
  Resources/Samples/generated-07.nrrd
  Resources/Samples/generated-08.nrrd
  Resources/Samples/generated-09.nrrd
  Resources/Samples/generated-10.nrrd
  Resources/Samples/generated-11.nrrd
  Resources/Samples/generated-12.nrrd
  Resources/Samples/generated-13.nrrd
  Resources/Samples/generated-14.nrrd
  Resources/Samples/generated-15.nrrd
  Resources/Samples/generated-16.nrrd
  Resources/Samples/generated-17.nrrd
  Resources/Samples/generated-18.nrrd
  Resources/Samples/generated-19.nrrd
  Resources/Samples/generated-20.nrrd
  Resources/Samples/generated-21.nrrd
  Resources/Samples/generated-22.nrrd
  Resources/Samples/generated-23.nrrd
  Resources/Samples/generated-24.nrrd
  Resources/Samples/generated-brains.csv
  Resources/UI/ManifoldVAE.ui
  manifold_vae/models/demonstration-120.safetensors
  manifold_vae/models/demonstration-2.safetensors
  )

slicerMacroBuildScriptedModule(
  NAME ${MODULE_NAME}
  SCRIPTS ${MODULE_PYTHON_SCRIPTS}
  RESOURCES ${MODULE_PYTHON_RESOURCES}
  WITH_GENERIC_TESTS
  )

if(BUILD_TESTING)
  slicer_add_python_unittest(SCRIPT ${MODULE_NAME}.py)
endif()
