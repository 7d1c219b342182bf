/* Excel's workbooks. A sheet is read by the names in its header, as csv_by_name reads a file. */
#ifndef LADE_XLSX_FORMAT_H
#define LADE_XLSX_FORMAT_H
#include "formats/format.h"

extern const struct format xlsx_format;
#endif
