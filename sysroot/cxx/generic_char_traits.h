// std::char_traits for any type, as libstdc++ has and libc++ had until version 19. Existing code
// relies on it for std::basic_string<unsigned char> and the like. Users include this in every
// language version, and among their own macros, so it is C++03 and its names are reserved ones.
#pragma once
#pragma GCC system_header

_LIBCPP_PUSH_MACROS
#include <__undef_macros>

_LIBCPP_BEGIN_NAMESPACE_STD

template <class _Char> struct char_traits {
    typedef _Char char_type;
    typedef int int_type;
    typedef streamoff off_type;
    typedef streampos pos_type;
    typedef mbstate_t state_type;

    static _LIBCPP_CONSTEXPR bool eq(_Char __a, _Char __b) _NOEXCEPT {
        return __a == __b;
    }

    static _LIBCPP_CONSTEXPR bool lt(_Char __a, _Char __b) _NOEXCEPT {
        return __a < __b;
    }

    static _LIBCPP_CONSTEXPR_SINCE_CXX14 int compare(const _Char *__a, const _Char *__b,
                                                     size_t __count) {
        for (size_t __i = 0; __i < __count; __i++) {
            if (!eq(__a[__i], __b[__i])) {
                return lt(__a[__i], __b[__i]) ? -1 : 1;
            }
        }
        return 0;
    }

    static _LIBCPP_CONSTEXPR_SINCE_CXX14 size_t length(const _Char *__text) {
        size_t __count = 0;
        while (!eq(__text[__count], _Char())) {
            __count++;
        }
        return __count;
    }

    static _LIBCPP_CONSTEXPR_SINCE_CXX14 const _Char *find(const _Char *__text, size_t __count,
                                                           const _Char &__wanted) {
        for (size_t __i = 0; __i < __count; __i++) {
            if (eq(__text[__i], __wanted)) {
                return __text + __i;
            }
        }
        return nullptr;
    }

    static _LIBCPP_CONSTEXPR_SINCE_CXX14 void assign(_Char &__to, const _Char &__from) _NOEXCEPT {
        __to = __from;
    }

    static _LIBCPP_CONSTEXPR_SINCE_CXX20 _Char *assign(_Char *__to, size_t __count, _Char __value) {
        std::fill_n(__to, __count, __value);
        return __to;
    }

    static _LIBCPP_CONSTEXPR_SINCE_CXX20 _Char *move(_Char *__to, const _Char *__from,
                                                     size_t __count) {
        return std::__constexpr_memmove(__to, __from, __element_count(__count));
    }

    static _LIBCPP_CONSTEXPR_SINCE_CXX20 _Char *copy(_Char *__to, const _Char *__from,
                                                     size_t __count) {
        return move(__to, __from, __count);
    }

    static _LIBCPP_CONSTEXPR _Char to_char_type(int_type __value) _NOEXCEPT {
        return _Char(__value);
    }

    static _LIBCPP_CONSTEXPR int_type to_int_type(_Char __value) _NOEXCEPT {
        return int_type(__value);
    }

    static _LIBCPP_CONSTEXPR bool eq_int_type(int_type __a, int_type __b) _NOEXCEPT {
        return __a == __b;
    }

    static _LIBCPP_CONSTEXPR int_type eof() _NOEXCEPT {
        return -1;
    }

    static _LIBCPP_CONSTEXPR int_type not_eof(int_type __value) _NOEXCEPT {
        return __value == eof() ? 0 : __value;
    }
};

_LIBCPP_END_NAMESPACE_STD

_LIBCPP_POP_MACROS
