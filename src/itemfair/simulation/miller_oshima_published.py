"""The tables of Miller and Oshima (1992), Applied Psychological Measurement, 16, 381-388.

Tables 2 and 3 have a row a condition and a column an index, in the paper's order. The figure in
parentheses is the number that stage 2 found.
"""

import numpy as np

from itemfair.arrays import Ints

TABLE_1 = {
    "sa": (0.00, 0.10, 0.21),
    "ua": (0.11, 0.07, 0.25),
    "ssos": (0.07, 0.88, 1.83),
    "usos": (0.56, 0.77, 2.09),
    "wssos": (0.04, 0.94, 1.91),
    "wusos": (0.68, 0.77, 2.23),
}
"""Each index's mean, SD and criterion in the baseline comparison."""

_TABLE_2 = """
    0      0      1      0      1      1      1
    4(1)   2      2      2      4      4      4(1)
    2      1      2      1      5(1)   5(2)   2(1)
    6(3)   2      4(1)   3      14(4)  11(4)  6(1)
    2      2      2      2      2      2      2
    4      4      4      4      4      4      4
    7(1)   4      7(1)   6(2)   6      6      7(1)
    13(2)  10(5)  13(3)  11(4)  14(1)  13     13
    1      1      1      1      2      2      2
    3      2      3(1)   2      4      4      4(1)
    6(1)   3(1)   6(3)   2      7      7      7(2)
    11(4)  10(2)  9(2)   9(2)   15(5)  15(5)  9(2)
    0      0      0      0      0      0      0
    1      1      1      1      1      1      0
    5(1)   5(2)   5(1)   5(1)   5      6      2
    8(1)   4(1)   6      6(2)   12(2)  10     2
    2      2      2      2      2      2      2
    4      3      4      4(1)   3      4(1)   4
    6      6      7      5      7      7      2
    15(5)  12(1)  13(3)  14(3)  16(1)  16(3)  13(5)
    2      2      2      2      2      2      2(1)
    4      3      3      3      4      4      3(1)
    5      4      7(2)   6(1)   5      5      3(1)
    10(2)  6      9      8(1)   10(4)  9(3)   8(1)
"""

_TABLE_3 = """
    3(1)   2(1)   0      1      3      3      2(1)
    1      2(2)   0      0      3(2)   1      1
    0      0      1(1)   0      2(1)   1(1)   1
    2      2(1)   2(1)   1      5(3)   4      3
    2(1)   1      0      0      2(2)   1      1
    1      1      1      1      2(1)   2      0
    7      5(1)   4      1      9      8      2
    5      2      3      1      10     10(1)  3
    3      1      1      0      2(1)   2      1
    2(1)   0      1(6)   0      3(2)   3(2)   0
    1      1      2(1)   1(1)   4(4)   3(2)   0
    3(1)   1      3(1)   1      6(1)   6(1)   2
    7(1)   6      6      5      8      6      1
    5(1)   5      7(1)   6(1)   5(2)   3(1)   0
    7      6(2)   6      4      13(6)  9(1)   1
    2(1)   2      1      1      6      4      0
    6(1)   7(1)   7(1)   5      9      9(1)   7(3)
    2(1)   3(2)   3      3      10(8)  3(1)   2(1)
    4      5(1)   5(1)   4      5(1)   6(1)   1
    7(1)   8      7      6      11     10(1)  1
    6(2)   5      5      5      10(2)  9(1)   2(2)
    4(1)   6(2)   4      2      10(7)  9(5)   0
    8      11(2)  5      5      17(6)  14(3)  0
    4      5(1)   5(1)   2      13(3)  9(2)   0
"""


def printed_counts() -> Ints:
    """Conditions x indices x (true, false positives) x (first figure, figure in parentheses)."""

    def figures(cell: str) -> tuple[int, int]:
        first, _, second = cell.removesuffix(")").partition("(")
        return int(first), int(second or 0)

    tables = [
        [[figures(cell) for cell in row.split()] for row in table.strip().splitlines()]
        for table in (_TABLE_2, _TABLE_3)
    ]
    return np.array(tables).transpose(1, 2, 0, 3)
