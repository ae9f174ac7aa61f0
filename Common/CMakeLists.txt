# Packages only: there is no module of this name, and so no generic tests.
set(MODULE_NAME LatentImagingCommon)

set(MODULE_PYTHON_SCRIPTS
  LatentImagingLib/Dependencies.py
  LatentImagingLib/Job.py
  LatentImagingLib/ModelStore.py
  LatentImagingLib/Nodes.py
  LatentImagingLib/Panel.py
  LatentImagingLib/Parameters.py
  LatentImagingLib/Samples.py
  LatentImagingLib/Views.py
  LatentImagingLib/Worker.py
  LatentImagingLib/WorkerMain.py
  LatentImagingLib/WorkerProcess.py
  LatentImagingLib/__init__.py
  latent_common/__init__.py
  latent_common/command_line.py
  latent_common/deflated.py
  latent_common/device.py
  latent_common/errors.py
  latent_common/figures.py
  latent_common/files.py
  latent_common/itk_files.py
  latent_common/limits.py
  latent_common/messages.py
  latent_common/model_card.py
  latent_common/model_file.py
  latent_common/pictures.py
  latent_common/progress.py
  latent_common/resuming.py
  latent_common/statistics.py
  latent_common/tables.py
  latent_common/worker.py
  )

set(MODULE_PYTHON_RESOURCES
  latent_common/requirements.txt
  )

slicerMacroBuildScriptedModule(
  NAME ${MODULE_NAME}
  SCRIPTS ${MODULE_PYTHON_SCRIPTS}
  RESOURCES ${MODULE_PYTHON_RESOURCES}
  )
