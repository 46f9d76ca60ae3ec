// `muparser [FILE]...` sums each line's formula over a grid of x and y, or prints its error.
#include <cstdio>
#include <fstream>
#include <muParser.h>
#include <string>

namespace {

class Tabulator {
  public:
    Tabulator() {
        parser.DefineVar("x", &x);
        parser.DefineVar("y", &y);
    }

    double sum(const std::string &formula) {
        constexpr int side = 24;
        parser.SetExpr(formula);
        double total = 0;
        for (int row = 0; row < side; row++) {
            for (int column = 0; column < side; column++) {
                x = column;
                y = row;
                total += parser.Eval();
            }
        }
        return total;
    }

  private:
    mu::Parser parser;
    double x = 0;
    double y = 0;
};

} // namespace

int main(int argc, char **argv) {
    Tabulator tabulator;
    for (int i = 1; i < argc; i++) {
        std::ifstream file(argv[i]);
        if (!file) {
            std::perror(argv[i]);
            return 1;
        }
        for (std::string formula; std::getline(file, formula);) {
            try {
                std::printf("%.12g\n", tabulator.sum(formula));
            } catch (const mu::ParserError &error) {
                std::puts(error.GetMsg().c_str());
            }
        }
    }
}
