/* What LeakSanitizer leaves out of its report. */

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
const char *__lsan_default_suppressions(void);

/* PoCL never frees a part of its compiler, even for a program that releases all that it made. That part is
 * C++, unlike Ceria, the tests and PoCL's OpenCL objects, whose leaks are still reported. */
const char *__lsan_default_suppressions(void) {
    return "leak:operator new\n";
}
