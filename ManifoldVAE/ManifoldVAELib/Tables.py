"""Reading our own table nodes back."""

from typing import Any

from vtk.util.numpy_support import vtk_to_numpy


def columnsOf(tableNode: Any) -> dict[str, list[Any]]:
    """Numbers stay numbers, and text stays as it is."""
    table = tableNode.GetTable()
    return {
        column.GetName(): vtk_to_numpy(column).tolist()
        if column.IsNumeric()
        else list(map(column.GetValue, range(column.GetNumberOfValues())))
        for column in map(table.GetColumn, range(table.GetNumberOfColumns()))
    }
