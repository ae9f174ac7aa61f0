"""MammoRisk for scripts. The panel calls nothing else."""

from MammoRiskLib.CorrectionLogic import CorrectionLogic
from MammoRiskLib.ExportLogic import ExportLogic
from MammoRiskLib.ModelLogic import ModelLogic


class MammoRiskLogic(ModelLogic, ExportLogic, CorrectionLogic):
    """
    >>> from MammoRisk import MammoRiskLogic
    >>> logic = MammoRiskLogic()
    """
