# Adds libc++ and libc++abi to a sysroot that has the C libraries.

include $(OURS)/common.mk

LIB := $(SYSROOT)/usr/lib
HEADERS := $(SYSROOT)/usr/include/c++/v1
# What projects link by name, though here it is all one library.
ALIASES := $(patsubst %,$(LIB)/lib%.a,c++abi c++fs stdc++ stdc++fs supc++)

.PHONY: all
all: $(LIB)/libc++.a $(LIB)/libc++experimental.a $(ALIASES)

# Hard links, so that the sysroots share one copy.
$(HEADERS)/__config_site: $(addprefix $(OURS)/cxx/,__config_site headers.sed generic_char_traits.h)
	rm -rf $(@D) && mkdir -p $(@D)
	cp -al $(LLVM)/libcxx/include/. $(LLVM)/libcxxabi/include/*.h $(@D)
	rm $(@D)/CMakeLists.txt $@.in
	sed -i -f $(OURS)/cxx/headers.sed $(@D)/future $(@D)/__string/char_traits.h
	cp $(OURS)/cxx/generic_char_traits.h $(@D)/__string
	cp $(LLVM)/libcxx/vendor/llvm/default_assertion_handler.in $(@D)/__assertion_handler
	cp $< $@

# These repeat what libc++abi or compiler-rt has, or are for a library without exceptions.
UNUSED := %/new.cpp %/int128_builtins.cpp %/cxa_noexception.cpp
SOURCES := $(filter-out $(UNUSED),$(wildcard $(patsubst %,$(LLVM)/%/*.cpp, \
	libcxx/src libcxx/src/filesystem libcxx/src/ryu libcxxabi/src)))
OBJECTS := $(SOURCES:$(LLVM)/%.cpp=%.o)
EXPERIMENTAL_OBJECTS := libcxx/src/experimental/keep.o

FLAGS := $(LIBRARY_FLAGS) -w -std=c++23 -DNDEBUG -nostdinc++ -isystem $(HEADERS) \
	-I $(LLVM)/libcxx/src -D_LIBCPP_BUILDING_LIBRARY -D_LIBCPP_REMOVE_TRANSITIVE_INCLUDES \
	-DLIBCXX_BUILDING_LIBCXXABI
libcxxabi/%.o: FLAGS += -D_LIBCXXABI_BUILDING_LIBRARY
# std::random_device would otherwise need a grant of /dev/urandom.
libcxx/src/random.o: FLAGS += -D_LIBCPP_USING_GETENTROPY -include unistd.h

$(OBJECTS) $(EXPERIMENTAL_OBJECTS): %.o: $(LLVM)/%.cpp | $(HEADERS)/__config_site
	mkdir -p $(@D)
	$(COMPILE) $(FLAGS) -c -o $@ $<

$(LIB)/libc++.a: $(OBJECTS)
	$(archive)

$(LIB)/libc++experimental.a: $(EXPERIMENTAL_OBJECTS)
	$(archive)

$(ALIASES): | $(LIB)/libc++.a
	ln -s libc++.a $@
