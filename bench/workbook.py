"""Writes a CSV file of order lines as a workbook, with shared strings and dates as Excel has them.

Usage: workbook.py OUTPUT < CSV. It needs XlsxWriter.
"""

import csv
import sys
from datetime import date

import xlsxwriter
from inputs import COLUMNS

with xlsxwriter.Workbook(sys.argv[1], {"default_date_format": "yyyy-mm-dd"}) as book:
    sheet = book.add_worksheet()
    sheet.write_row(0, 0, COLUMNS)
    readers = [
        date.fromisoformat if kind == "DATE" else str if "CHAR" in kind else float
        for kind in COLUMNS.values()
    ]
    for number, row in enumerate(csv.reader(sys.stdin), 1):
        sheet.write_row(number, 0, [read(text) for read, text in zip(readers, row)])
