/* Preloaded into lade, this is a resolver that takes a minute, asks nobody and finds nothing. */
#include <netdb.h>
#include <unistd.h>

int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints,
                struct addrinfo **found)
{
    (void)name, (void)service, (void)hints, (void)found;
    sleep(60);
    return EAI_AGAIN;
}
