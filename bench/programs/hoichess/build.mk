hoichess.package := hoichess
hoichess.language := c++
hoichess.root := $(SOURCES)/hoichess/src
hoichess.sources := $(addsuffix .cc,debug init main spinlock uint64_table util version) \
	$(patsubst %,common/%.cc,book clock epd eval evalcache game hash movelist node pawnhash pgn \
		search search_util shell shell_cmd shell_util) \
	$(patsubst %,chess/%.cc,basic bitboard bitboard_rotated board board_attack board_generate \
		board_init board_util eval move)
# No threads: its parallel search does different work on each run.
hoichess.flags := -std=gnu++11 -fno-exceptions -DHOICHESS '-DVERSION="0"' \
	$(addprefix -DHAVE_,GETOPT SNPRINTF STRTOK_R) $(addprefix -I$(hoichess.root)/,. common chess)
# Its config.h without USE_ASM, which makes x86 alone generate moves in the opposite order.
hoichess.flags += -DCONFIG_H -DMAXDEPTH=900 -DMAXPLY=1024 -DMOVELIST_MAXSIZE=256
