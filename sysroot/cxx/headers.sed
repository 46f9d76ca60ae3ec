# Our changes to the headers <future> and <__string/char_traits.h>.

# When std::async cannot start a thread, libc++ 19 waits for that thread for ever. With this it goes
# on to defer the task, or throws, as the standard requires.
/::__execute, __h.get()).detach();$/ {
    i #  ifndef _LIBCPP_HAS_NO_EXCEPTIONS\n  try {\n#  endif
    a #  ifndef _LIBCPP_HAS_NO_EXCEPTIONS\n  } catch (...) {\n    __h->__make_ready();\n    throw;\n  }\n#  endif
}

/^#endif \/\/ _LIBCPP___STRING_CHAR_TRAITS_H$/ i #include <__string/generic_char_traits.h>\n
