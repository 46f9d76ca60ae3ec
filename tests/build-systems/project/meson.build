project('greet', 'c')

probe = meson.get_compiler('c').run(files('probe.c')[0])
host = dependency('only-on-the-host', method: 'pkg-config', required: false)
message('probe:', probe.returncode(), 'on', host_machine.cpu_family(), 'host:', host.found())

greet = library('greet', 'greet.c', install: true)
import('pkgconfig').generate(greet)
install_headers('greet.h')
shared = shared_library('greet-shared', 'greet.c', version: '1.2.3', install: true)
main = executable('main', 'main.c', link_with: shared, install: true)
test('main', main, args: files('expected.txt'))
