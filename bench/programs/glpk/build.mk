glpk.package := glpk
glpk.root := $(SOURCES)/glpk
glpk.sources := examples/glpsol.c \
	$(patsubst %,src/amd/%.c,amd_1 amd_2 amd_aat amd_control amd_defaults amd_dump amd_info \
		amd_order amd_post_tree amd_postorder amd_preprocess amd_valid) \
	$(patsubst %,src/api/%.c,advbas asnhall asnlp asnokalg ckasn ckcnf cplex cpp cpxbas graph \
		gridgen intfeas1 maxffalg maxflp mcflp mcfokalg mcfrelax minisat1 mpl mps netgen npp \
		pript prmip prob1 prob2 prob3 prob4 prob5 prrngs prsol rdasn rdcc rdcnf rdipt rdmaxf \
		rdmcf rdmip rdprob rdsol rmfgen strong topsort wcliqex weak wrasn wrcc wrcnf wript wrmaxf \
		wrmcf wrmip wrprob wrsol) \
	$(patsubst %,src/bflib/%.c,btf btfint fhv fhvint ifu luf lufint scf scfint sgf sva) \
	$(patsubst %,src/colamd/%.c,colamd) \
	$(patsubst %,src/draft/%.c,bfd bfx glpapi06 glpapi07 glpapi08 glpapi09 glpapi10 glpapi12 \
		glpapi13 glpios01 glpios02 glpios03 glpios07 glpios09 glpios11 glpios12 glpipm glpmat \
		glpscl glpssx01 glpssx02 lux) \
	$(patsubst %,src/env/%.c,alloc dlsup env error stdc stdout stream time tls) \
	$(patsubst %,src/intopt/%.c,cfg cfg1 cfg2 clqcut covgen fpump gmicut gmigen mirgen spv) \
	$(patsubst %,src/minisat/%.c,minisat) \
	$(patsubst %,src/misc/%.c,avl bignum dimacs dmp ffalg fp2rat fvs gcd hbm jd keller ks \
		mc13d mc21a mt1 mygmp okalg qmd relax4 rgr rng rng1 round2n spm str2int str2num strspx \
		strtrim triang wclique wclique1) \
	$(patsubst %,src/mpl/%.c,mpl1 mpl2 mpl3 mpl4 mpl5 mpl6 mplsql) \
	$(patsubst %,src/npp/%.c,npp1 npp2 npp3 npp4 npp5 npp6) \
	$(patsubst %,src/proxy/%.c,proxy proxy1) \
	$(patsubst %,src/simplex/%.c,spxat spxchuzc spxchuzr spxlp spxnt spxprim spxprob spychuzc \
		spychuzr spydual) \
	$(patsubst %,src/zlib/%.c,adler32 compress crc32 deflate gzclose gzlib gzread gzwrite \
		inffast inflate inftrees trees uncompr zio zutil)
# Fused multiply-adds would change which pivots it takes.
glpk.flags := -ffp-contract=off $(addprefix -I$(glpk.root)/src/,. amd api bflib colamd draft env \
	intopt minisat misc mpl npp proxy simplex zlib)
