#include "load/writing.h"

#include "load/numbering.h"
#include "load/overwrite.h"

bool table_write_open(const struct table_write *write, struct sink **out, struct lade_error *err)
{
    if (!write->txn->methods->write(write->txn, write->request, out, err))
        return false;
    if (write->clause && !overwrite_wrap(write->txn, write->clause, write->cancel, out, err))
        return false;
    if (!numbering_wrap(write->txn, write->request, out, err))
        return false;
    if (write->wrap)
        write->wrap(write->context, out);
    return true;
}

bool table_write_spool(const struct table_write *write, struct spool *spool, struct lade_error *err)
{
    struct sink *sink = NULL;
    bool ok = table_write_open(write, &sink, err) && spool_drain(spool, sink, write->cancel, err);

    sink_close(sink);
    return ok;
}
