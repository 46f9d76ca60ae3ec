tinyxml2.package := tinyxml2
tinyxml2.language := c++
tinyxml2.root := $(SOURCES)/tinyxml2
tinyxml2.sources := tinyxml2.cpp
tinyxml2.driver := outline.cpp
tinyxml2.flags := -std=c++17 -DNDEBUG -fno-exceptions -isystem $(tinyxml2.root)
