/* The model and the images, in flash. Tenon reads the weights where they lie. */

.macro embed name, path
    .global \name, \name\()_size
    .balign 16
\name:
    .incbin "\path"
1:  .balign 4
\name\()_size:
    .word 1b - \name
.endm

    .section .rodata
    embed model, "examples/digits/digits.pte"
    embed images, "examples/digits/held_out.bin"
