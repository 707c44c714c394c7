# Every built-in operator: its schema, its shape function, and its kernels by dtype.
