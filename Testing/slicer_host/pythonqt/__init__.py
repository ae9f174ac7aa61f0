"""Qt objects as PythonQt shows them. Only members that are declared can be reached."""
