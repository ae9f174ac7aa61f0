set(MODULE_NAME MammoRisk)

set(MODULE_PYTHON_SCRIPTS
  MammoRisk.py
  MammoRiskLib/Logic.py
  MammoRiskLib/Result.py
  MammoRiskLib/Widget.py
  MammoRiskLib/__init__.py
  mammo_risk/__init__.py
  mammo_risk/analysis.py
  mammo_risk/batch.py
  mammo_risk/bundled.py
  mammo_risk/cases.py
  mammo_risk/cli.py
  mammo_risk/csae/__init__.py
  mammo_risk/csae/autoencoder.py
  mammo_risk/csae/fitting.py
  mammo_risk/csae/network.py
  mammo_risk/csae/pretraining.py
  mammo_risk/density/__init__.py
  mammo_risk/density/agreement.py
  mammo_risk/density/augmentation.py
  mammo_risk/density/canvas.py
  mammo_risk/density/checks.py
  mammo_risk/density/examples.py
  mammo_risk/density/measurement.py
  mammo_risk/density/model.py
  mammo_risk/density/recipes.py
  mammo_risk/density/segmentation.py
  mammo_risk/density/self_training.py
  mammo_risk/density/training.py
  mammo_risk/evaluation.py
  mammo_risk/images/__init__.py
  mammo_risk/images/appearance.py
  mammo_risk/images/dicom.py
  mammo_risk/images/labels.py
  mammo_risk/images/mammogram.py
  mammo_risk/images/overlay.py
  mammo_risk/images/reading.py
  mammo_risk/images/rough_outline.py
  mammo_risk/images/upright.py
  mammo_risk/scores.py
  mammo_risk/tasks.py
  mammo_risk/texture/__init__.py
  mammo_risk/texture/evaluation.py
  mammo_risk/texture/model.py
  mammo_risk/texture/recipes.py
  mammo_risk/texture/training.py
  mammo_risk/texture/view.py
  mammo_risk/tissue.py
  )

set(MODULE_PYTHON_RESOURCES
  Resources/Icons/MammoRisk.png
  Resources/Samples/CBIS-DDSM-LCC.png
  Resources/Samples/CBIS-DDSM-LMLO.png
  Resources/Samples/CBIS-DDSM-RCC.png
  Resources/Samples/CBIS-DDSM-RMLO.png
  Resources/UI/MammoRisk.ui
  mammo_risk/models/density.safetensors
  mammo_risk/models/texture.safetensors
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
