/* The transforming stages, for items that hold SLOTS points; WITH_SLOTS gives each stage its task's name.
 * It takes a macro, since compilers keep an array in registers only if its loops have literal bounds. */
#include "layout.h"

#include "picture.cl"

#include "line.cl"
#include "transform.cl"

#include "filter_columns.cl"
#include "forward_rows.cl"
#include "inverse_rows.cl"
