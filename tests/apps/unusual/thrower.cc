/* Lets a C program throw an exception through whatever lies between these two. */

extern "C" void throw_something()
{
    throw 42;
}

extern "C" bool catches(void (*function)())
{
    try {
        function();
    } catch (int thrown) {
        return thrown == 42;
    }
    return false;
}
