"""Writes workbooks: with openpyxl, and part by part for what no library would write."""

import io
import zipfile

import openpyxl

SCHEMAS = "http://schemas.openxmlformats.org"
OFFICE = f"{SCHEMAS}/officeDocument/2006/relationships"
MAIN = f"{SCHEMAS}/spreadsheetml/2006/main"


def saved(book):
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def book_of(rows, title="Sheet", top=1, left=1):
    book = openpyxl.Workbook()
    book.active.title = title
    for number, row in enumerate(rows, top):
        for column, value in enumerate(row, left):
            if value is not None:
                book.active.cell(number, column, value)
    return book


def workbook(rows, **options):
    return saved(book_of(rows, **options))


def relationships(targets):
    links = (
        f'<Relationship Id="{k}" Type="{OFFICE}/{k}" Target="{v}"/>' for k, v in targets.items()
    )
    space = f"{SCHEMAS}/package/2006/relationships"
    return f'<Relationships xmlns="{space}">{"".join(links)}</Relationships>'


def parts_of(rows, strings=(), formats=(), after="", settings=""):
    """`rows` is XML. Style 0 is General, and each of `formats`, an id or a code, is the next."""
    codes = [(200 + i, code) for i, code in enumerate(formats) if isinstance(code, str)]
    ids = [0] + [200 + i if isinstance(code, str) else code for i, code in enumerate(formats)]
    custom = "".join(f"<numFmt numFmtId='{i}' formatCode='{code}'/>" for i, code in codes)
    styles = "".join(f'<xf numFmtId="{i}"/>' for i in ids)
    links = {"worksheet": "sheet.xml", "styles": "styles.xml", "sharedStrings": "strings.xml"}
    return {
        "_rels/.rels": relationships({"officeDocument": "xl/workbook.xml"}),
        "xl/_rels/workbook.xml.rels": relationships(links),
        "xl/workbook.xml": f'<workbook xmlns="{MAIN}" xmlns:r="{OFFICE}">{settings}<sheets>'
        '<sheet name="S" sheetId="1" r:id="worksheet"/></sheets></workbook>',
        "xl/sheet.xml": f'<worksheet xmlns="{MAIN}"><sheetData>{rows}</sheetData>'
        f"{after}</worksheet>",
        "xl/styles.xml": f"<styleSheet><numFmts>{custom}</numFmts>"
        f'<cellStyleXfs><xf numFmtId="14"/></cellStyleXfs><cellXfs>{styles}</cellXfs></styleSheet>',
        "xl/strings.xml": f"<sst>{''.join(f'<si>{string}</si>' for string in strings)}</sst>",
    }


def zipped(parts, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method, compresslevel=1) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def text_cell(text):
    return f'<c t="inlineStr"><is><t>{text}</t></is></c>'


def column_of(cells, **options):
    """A workbook with the header "n", "v", and a row for each cell's XML."""
    rows = [f"<row><c><v>{n}</v></c>{cell}</row>" for n, cell in enumerate(cells)]
    header = f"<row>{text_cell('n')}{text_cell('v')}</row>"
    return zipped(parts_of(header + "".join(rows), **options))
