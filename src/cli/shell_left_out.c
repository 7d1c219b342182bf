#include "base/left_out.h"
#include "cli/commands.h"

bool shell_run(struct invocation *call, struct lade_error *err)
{
    return error_left_out(err, "the shell", "libedit", "libedit-dev");
}
