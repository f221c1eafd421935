/* Uses all of the installed header. The tests compile it, as C and as C++. */
#include <gtrace/roctx.h>
#include <stdio.h>

int main(void)
{
    roctx_thread_id_t thread = 0;
    roctx_range_id_t range = roctxRangeStart("started");

    roctxNameOsThread("annotator");
    roctxRangePush("outer");
    printf("%d\n", roctxRangePush("inner"));
    roctxRangePop();
    roctxRangePop();
    roctxRangeStop(range);
    roctxGetThreadId(&thread);
    roctxProfilerPause(thread);
    roctxMark("unseen");
    roctxProfilerResume(thread);
    roctxMark("mark");
    return dlerror() != NULL;
}
