/* A library with an OnLoad and an OnUnload of its own, which it calls as it is loaded. */
#include <stdio.h>

int OnLoad(const char *greeting);
void OnUnload(void);

int OnLoad(const char *greeting)
{
    return puts(greeting) >= 0 ? 42 : -1;
}

void OnUnload(void)
{
    puts("unloaded");
}

__attribute__((constructor)) static void start(void)
{
    printf("%d\n", OnLoad("loaded"));
    OnUnload();
    fflush(stdout);
}
