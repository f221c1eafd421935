/* Spin locks. */
#include <pthread.h>

#include "shim/locks/event.h"
#include "shim/next.h"

DECLARE_NEXT(pthread_spin_lock)
DECLARE_NEXT(pthread_spin_trylock)
DECLARE_NEXT(pthread_spin_unlock)

static int try(const struct lock_call *call)
{
    return NEXT(pthread_spin_trylock)(call->lock);
}

static int perform(const struct lock_call *call)
{
    if (call->operation == LOCK_pthread_spin_lock)
        return NEXT(pthread_spin_lock)(call->lock);
    return call->operation == LOCK_pthread_spin_unlock ? NEXT(pthread_spin_unlock)(call->lock)
                                                       : try(call);
}

static const struct lock_methods methods = {try, perform, NULL};

EXPORT int pthread_spin_lock(pthread_spinlock_t *lock)
{
    return lock_acquire_traced(&(struct lock_call){LOCK_pthread_spin_lock, lock, CALLER, 0, NULL},
                               &methods);
}

EXPORT int pthread_spin_trylock(pthread_spinlock_t *lock)
{
    return lock_perform_traced(
        &(struct lock_call){LOCK_pthread_spin_trylock, lock, CALLER, 0, NULL}, &methods);
}

EXPORT int pthread_spin_unlock(pthread_spinlock_t *lock)
{
    handover_leave_note(lock, CALLER);
    return lock_perform_traced(&(struct lock_call){LOCK_pthread_spin_unlock, lock, CALLER, 0, NULL},
                               &methods);
}
