#include "shim/library.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "shim/base.h"
#include "shim/definitions.h"
#include "shim/locations.h"

/* An address in each library whose functions are cached. */
static void *_Atomic in_use[16];

static bool is_ours(const void *address)
{
    Dl_info theirs;
    Dl_info ours;

    return dladdr(address, &theirs) && dladdr((void *)is_ours, &ours) &&
           theirs.dli_fbase == ours.dli_fbase;
}

/* Searches a loaded file and what it depends on. */
static void *search_file(const char *file, const char *symbol)
{
    void *handle = file[0] ? dlopen(file, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *address = handle ? dlsym(handle, symbol) : NULL;

    if (handle)
        dlclose(handle);
    return address && !is_ours(address) ? address : NULL;
}

/* Only lists them: dlopen in here would take the loader's locks in the wrong order. */
static int list_file(struct dl_phdr_info *object, size_t size, void *list)
{
    (void)size;
    fwrite(object->dlpi_name, 1, strlen(object->dlpi_name) + 1, list);
    return 0;
}

static void *search_all(const char *symbol)
{
    char *files = NULL;
    size_t size = 0;
    void *address = NULL;
    FILE *list = open_memstream(&files, &size);

    if (!list)
        return NULL;
    dl_iterate_phdr(list_file, list);
    fclose(list);
    for (size_t at = 0; at < size && !address; at += strlen(files + at) + 1)
        address = search_file(files + at, symbol);
    free(files);
    return address;
}

/* The reference is never given up. */
static void pin(const void *address)
{
    Dl_info place;

    if (address && dladdr(address, &place))
        dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
}

static bool pin_later(void *address)
{
    for (size_t i = 0; i < LENGTH_OF(in_use); i++) {
        void *known = NULL;

        if (atomic_compare_exchange_strong(&in_use[i], &known, address) ||
            location_file(known) == location_file(address))
            return true;
    }
    return false;
}

void library_pin_all(void)
{
    struct shield shield = shield_raise();
    enum thread_mode mode = set_mode(IN_TRACER);

    for (size_t i = 0; i < LENGTH_OF(in_use); i++)
        pin(in_use[i]);
    set_mode(mode);
    shield_lower(shield);
}

static void *ask_loader(const char *symbol, const void *caller)
{
    void *address = dlsym(RTLD_NEXT, symbol);
    Dl_info place;

    if (!address && dladdr(caller, &place))
        address = search_file(place.dli_fname, symbol);
    if (!address)
        address = search_all(symbol);
    pin(address);
    dlerror();
    return address;
}

void *library_find(const char *symbol, const void *caller)
{
    struct shield shield = shield_raise();
    enum thread_mode mode = set_mode(IN_TRACER);
    void *address;

    if (!definitions_find_only(symbol, &address) || (address && !pin_later(address)))
        address = ask_loader(symbol, caller);
    set_mode(mode);
    shield_lower(shield);
    return address;
}
