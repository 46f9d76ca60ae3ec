yaml-cpp.package := yaml-cpp
yaml-cpp.language := c++
yaml-cpp.root := $(SOURCES)/yaml-cpp/src
yaml-cpp.sources := $(addsuffix .cpp,binary convert depthguard directives emit emitfromevents \
	emitter emitterstate emitterutils exceptions exp memory node node_data nodebuilder nodeevents \
	null ostream_wrapper parse parser regex_yaml scanner scanscalar scantag scantoken simplekey \
	singledocparser stream tag)
yaml-cpp.driver := orders.cpp
yaml-cpp.flags := -std=c++11 -DNDEBUG -isystem $(SOURCES)/yaml-cpp/include
