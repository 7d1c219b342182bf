/*
 * Preloaded into lade, this counts its calls of I/O. At the one that LADE_FAULT_AT numbers, it
 * fails the call, or as LADE_FAULT says, kills the process or fails that and every later write as a
 * full disk does. It then creates the file that LADE_FAULT_MARK names, with the call's name in it.
 * The fault "cut" counts only the calls on sockets, which "fail" and "full" leave out.
 */
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool strikes(const char *name, bool takes_space)
{
    static atomic_long calls;
    const char *fault = getenv("LADE_FAULT");
    bool is_full = strcmp(fault, "full") == 0;
    bool on_socket = strcmp(name, "send") == 0 || strcmp(name, "recv") == 0;

    if (strcmp(fault, "kill") != 0 && on_socket != (strcmp(fault, "cut") == 0))
        return false;

    long number = ++calls, chosen = atol(getenv("LADE_FAULT_AT"));

    if (number == chosen) {
        long mark =
            syscall(SYS_openat, AT_FDCWD, getenv("LADE_FAULT_MARK"), O_WRONLY | O_CREAT, 0600);

        syscall(SYS_write, mark, name, strlen(name));
        syscall(SYS_close, mark);
        if (strcmp(fault, "kill") == 0)
            raise(SIGKILL);
    }
    if (is_full ? number < chosen || !takes_space : number != chosen)
        return false;
    errno = is_full ? ENOSPC : EIO;
    return true;
}

/* A socket that fails stays broken. libpq counts on that: after a failed send, it waits to read. */
static ssize_t cut(int connection)
{
    shutdown(connection, SHUT_RDWR);
    errno = ECONNRESET;
    return -1;
}

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))
#define WRAP(type, name, failure, takes_space, parameters, arguments)                              \
    type name parameters                                                                           \
    {                                                                                              \
        return strikes(#name, takes_space) ? failure : REAL(name) arguments;                       \
    }
#define WRAP_OPEN(name)                                                                            \
    int name(const char *path, int flags, ...)                                                     \
    {                                                                                              \
        va_list rest;                                                                              \
                                                                                                   \
        va_start(rest, flags);                                                                     \
        mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;                                  \
                                                                                                   \
        va_end(rest);                                                                              \
        return strikes(#name, false) ? -1 : REAL(name)(path, flags, mode);                         \
    }

// clang-format off
WRAP_OPEN(open)
WRAP_OPEN(open64)
WRAP(ssize_t, read, -1, false, (int f, void *b, size_t n), (f, b, n))
WRAP(ssize_t, pread, -1, false, (int f, void *b, size_t n, off_t at), (f, b, n, at))
WRAP(ssize_t, pread64, -1, false, (int f, void *b, size_t n, off64_t at), (f, b, n, at))
WRAP(ssize_t, write, -1, true, (int f, const void *b, size_t n), (f, b, n))
WRAP(ssize_t, pwrite64, -1, true, (int f, const void *b, size_t n, off64_t at), (f, b, n, at))
WRAP(ssize_t, send, cut(f), false, (int f, const void *b, size_t n, int how), (f, b, n, how))
WRAP(ssize_t, recv, cut(f), false, (int f, void *b, size_t n, int how), (f, b, n, how))
WRAP(int, fsync, -1, false, (int f), (f))
WRAP(int, fdatasync, -1, false, (int f), (f))
WRAP(int, ftruncate64, -1, false, (int f, off64_t size), (f, size))
WRAP(int, flock, -1, false, (int f, int how), (f, how))
WRAP(int, stat, -1, false, (const char *path, struct stat *s), (path, s))
WRAP(int, stat64, -1, false, (const char *path, struct stat64 *s), (path, s))
WRAP(int, fstat, -1, false, (int f, struct stat *s), (f, s))
WRAP(int, fstat64, -1, false, (int f, struct stat64 *s), (f, s))
WRAP(int, rename, -1, false, (const char *from, const char *to), (from, to))
WRAP(int, renameat2, -1, false, (int a, const char *from, int b, const char *to, unsigned how), (a, from, b, to, how))
WRAP(int, unlink, -1, false, (const char *path), (path))
WRAP(DIR *, opendir, NULL, false, (const char *path), (path))
WRAP(struct dirent *, readdir, NULL, false, (DIR *folder), (folder))
WRAP(FILE *, fopen, NULL, false, (const char *path, const char *mode), (path, mode))
WRAP(size_t, fwrite, 0, false, (const void *b, size_t size, size_t n, FILE *f), (b, size, n, f))
WRAP(int, fflush, EOF, false, (FILE *f), (f))
