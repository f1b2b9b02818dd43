/* The fields are in a header that C++ includes too, so they cannot be _Atomic. */
#include "core/task/identity.h"

#include "os/error.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

struct name {
    struct name *next;
    char text[];
};

/* A list that only grows needs no lock, which the child of a fork could find held. */
static _Atomic(struct name *) names;

uint64_t identity_serial(const ce_definition *definition) {
    static _Atomic uint64_t latest;
    uint64_t *place = &definition->identity->serial, serial = __atomic_load_n(place, __ATOMIC_RELAXED);
    if (UNLIKELY(serial == 0))
        __atomic_compare_exchange_n(place, &serial, ++latest, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return __atomic_load_n(place, __ATOMIC_RELAXED);
}

/* NULL if memory runs out. */
RARE static const char *keep(const char *text) {
    struct name *fresh = NULL, *first = names;
    do {
        for (const struct name *name = first; name; name = name->next)
            if (strcmp(name->text, text) == 0)
                return free(fresh), name->text;
        if (!fresh && !(fresh = malloc(sizeof *fresh + strlen(text) + 1)))
            return NULL;
        memcpy(fresh->text, text, strlen(text) + 1);
        fresh->next = first;
    } while (!atomic_compare_exchange_strong(&names, &first, fresh));
    return fresh->text;
}

const char *identity_name(const ce_definition *definition) {
    const char *name = __atomic_load_n(&definition->identity->name, __ATOMIC_ACQUIRE);
    if (UNLIKELY(!name) && (name = keep(definition->name)))
        __atomic_store_n(&definition->identity->name, name, __ATOMIC_RELEASE);
    return LIKELY(name) ? name : "(out of memory)";
}
