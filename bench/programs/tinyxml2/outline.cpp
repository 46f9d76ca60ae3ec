// `tinyxml2 [FILE]...` loads each document, visits it, and prints a compact copy.
#include <cstdio>
#include <cstring>
#include <tinyxml2.h>

using namespace tinyxml2;

namespace {

struct Census : XMLVisitor {
    size_t elements = 0;
    size_t attributes = 0;
    size_t characters = 0;

    bool VisitEnter(const XMLElement &, const XMLAttribute *attribute) override {
        elements++;
        for (; attribute; attribute = attribute->Next())
            attributes++;
        return true;
    }

    bool Visit(const XMLText &text) override {
        characters += std::strlen(text.Value());
        return true;
    }
};

} // namespace

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        XMLDocument document(true, COLLAPSE_WHITESPACE);
        if (document.LoadFile(argv[i]) != XML_SUCCESS) {
            std::fprintf(stderr, "%s: %s\n", argv[i], document.ErrorStr());
            return 1;
        }
        Census census;
        document.Accept(&census);
        XMLDocument copy;
        document.DeepCopy(&copy);
        XMLPrinter printer(nullptr, true);
        copy.Print(&printer);
        std::printf("%zu elements, %zu attributes, %zu characters\n%s\n", census.elements,
                    census.attributes, census.characters, printer.CStr());
    }
}
