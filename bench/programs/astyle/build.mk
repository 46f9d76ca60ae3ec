astyle.package := astyle
astyle.language := c++
astyle.root := $(SOURCES)/astyle/src
astyle.sources := astyle_main.cpp $(patsubst %,AS%.cpp,Beautifier Enhancer Formatter Localizer Resource)
astyle.flags := -std=c++11 -DNDEBUG
