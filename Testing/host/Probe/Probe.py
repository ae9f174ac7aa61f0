"""A small scripted module, written as the desktop expects, for testing the host."""

import slicer
from slicer.i18n import tr as _
from slicer.ScriptedLoadableModule import (
    ScriptedLoadableModule,
    ScriptedLoadableModuleLogic,
    ScriptedLoadableModuleWidget,
)


class Probe(ScriptedLoadableModule):
    def __init__(self, parent):
        ScriptedLoadableModule.__init__(self, parent)
        self.parent.title = _("Probe")
        self.parent.categories = ["Testing"]
        self.startups = []
        slicer.app.connect("startupCompleted()", lambda: self.startups.append(True))


class ProbeWidget(ScriptedLoadableModuleWidget):
    def setup(self):
        ScriptedLoadableModuleWidget.setup(self)
        self.calls = ["setup"]
        self.logic = ProbeLogic()
        panel = slicer.util.loadUI(self.resourcePath("UI/Probe.ui"))
        self.layout.addWidget(panel)
        self.ui = slicer.util.childWidgetVariables(panel)
        panel.setMRMLScene(slicer.mrmlScene)
        self.ui.applyButton.connect("clicked(bool)", self.onApply)

    def enter(self):
        self.calls.append("enter")

    def exit(self):
        self.calls.append("exit")

    def cleanup(self):
        self.calls.append("cleanup")

    def onApply(self):
        name = self.ui.volumeSelector.currentNode().GetName()
        self.logic.getParameterNode().SetParameter("Applied", name)


class ProbeLogic(ScriptedLoadableModuleLogic):
    pass
