"""Installing the Python packages, in Slicer's way, when the user first starts work."""

import importlib
import importlib.metadata
import tempfile
from pathlib import Path
from subprocess import CalledProcessError
from typing import Any

import slicer
import slicer.packaging
from slicer.i18n import tr as _

import latent_common
from latent_common.errors import InputError

_REQUIREMENTS = Path(latent_common.__file__).with_name("requirements.txt")
_BUNDLED_WITH_SLICER = {"numpy", "scipy", "simpleitk", "pydicom", "pillow", "vtk"}


class InstallFailed(InputError):
    """Slicer has already shown pip's log in a dialog."""


def areInstalled() -> bool:
    return slicer.packaging.pip_check(_requirements())


def ensureInstalled() -> None:
    if areInstalled():
        return
    torch = next(requirement for requirement in _requirements() if requirement.name == "torch")
    if not slicer.packaging.pip_check(torch):
        _installTorch(str(torch.specifier))
    notInstalled = _("The Python packages were not installed: {}")
    # Pinned after torch is in, since on macOS its installer changes numpy's version.
    with tempfile.TemporaryDirectory() as folder:
        pins = Path(folder, "constraints.txt")
        pins.write_text("\n".join(_pins()))
        try:
            slicer.packaging.pip_ensure(_requirements(), str(pins), requester="LatentImaging")
        except RuntimeError as error:
            raise InputError(notInstalled.format(error)) from error
        except CalledProcessError as error:
            raise InstallFailed(notInstalled.format(_pipFailed())) from error
    importlib.invalidate_caches()
    if not areInstalled():
        raise InputError(notInstalled.format(_("see the error log.")))


def _pipFailed() -> str:
    return _("pip failed. Check the network and the free disk space.")


def _requirements() -> list[Any]:
    return slicer.packaging.load_requirements(str(_REQUIREMENTS))


def _pins() -> list[str]:
    installed = {(d.name or "").lower(): d.version for d in importlib.metadata.distributions()}
    return [f"{name}=={installed[name]}" for name in sorted(_BUNDLED_WITH_SLICER & set(installed))]


def _installTorch(versions: str) -> None:
    """Through the PyTorch extension, which picks the build for this computer's graphics card."""
    try:
        import PyTorchUtils
    except ImportError as error:
        raise InputError(
            _("Install the PyTorch extension from the Extensions Manager, then restart Slicer.")
        ) from error
    logic = PyTorchUtils.PyTorchUtilsLogic()
    try:
        torch = logic.installTorch(askConfirmation=True, torchVersionRequirement=versions)
    except CalledProcessError as error:
        raise InputError(_("PyTorch was not installed: {}").format(_pipFailed())) from error
    if torch is None:
        raise InputError(_("PyTorch was not installed, and this module needs it."))
