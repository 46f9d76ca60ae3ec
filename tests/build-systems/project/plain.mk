check: main
	./main expected.txt

main: main.o libgreet.so
	$(CC) main.o -L. -lgreet -Wl,-rpath,. -o $@

libgreet.so: greet.o
	$(CC) -shared -Wl,-soname,$@ $^ -o $@

CFLAGS = -fPIC -I.
