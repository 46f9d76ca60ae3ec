// `yaml-cpp [FILE]...` loads each document as an order, adds its total, and emits it. Malformed
// documents and counts that are not numbers are reported through exceptions.
#include <fstream>
#include <iostream>
#include <string>
#include <yaml-cpp/yaml.h>

namespace {

long total_cents(const YAML::Node &items) {
    long total = 0;
    for (const YAML::Node &item : items) {
        try {
            total += item["count"].as<long>() * static_cast<long>(100 * item["price"].as<double>());
        } catch (const YAML::BadConversion &error) {
            std::cout << "# " << error.what() << '\n';
        }
    }
    return total;
}

void process(const std::string &document) {
    if (document.empty())
        return;
    try {
        YAML::Node order = YAML::Load(document);
        order["cents"] = total_cents(order["items"]);
        std::cout << "---\n" << order << '\n';
    } catch (const YAML::ParserException &error) {
        std::cout << "# " << error.what() << '\n';
    }
}

} // namespace

int main(int argc, char **argv) try {
    for (int i = 1; i < argc; i++) {
        std::ifstream file(argv[i]);
        if (!file) {
            std::cerr << "cannot read " << argv[i] << '\n';
            return 1;
        }
        std::string document;
        for (std::string line; std::getline(file, line);) {
            if (line == "---") {
                process(document);
                document.clear();
            } else {
                document += line + '\n';
            }
        }
        process(document);
    }
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
