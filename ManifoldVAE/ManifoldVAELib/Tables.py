"""Reading our own table nodes back."""

from typing import Any

from vtk.util.numpy_support import vtk_to_numpy

from latent_common.tables import as_typed


def columnsOf(tableNode: Any) -> dict[str, list[Any]]:
    """Numbers stay numbers, and text is as the user gave it."""
    table = tableNode.GetTable()
    return {
        as_typed(column.GetName() or ""): vtk_to_numpy(column).tolist()
        if column.IsNumeric()
        else [as_typed(column.GetValue(row)) for row in range(column.GetNumberOfValues())]
        for column in map(table.GetColumn, range(table.GetNumberOfColumns()))
    }
