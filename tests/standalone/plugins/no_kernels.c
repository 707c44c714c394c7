/* A shared library that is no plugin. */
int unrelated = 1;
