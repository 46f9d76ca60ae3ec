# Which depots to open, and which towns each serves. The solver's seed is fixed.
param depots;
param towns;
set D := 1..depots;
set T := 1..towns;

param place{1..depots + towns, 1..2} := Irand224() mod 1000;
param demand{T} := 5 + Irand224() mod 30;
param rent{D} := 4000 + Irand224() mod 4000;
# A parameter is drawn when it is first used, which would follow the C compiler's order of arguments.
check{i in 1..depots + towns, k in 1..2}: place[i, k] >= 0;
check{t in T}: demand[t] > 0;
check{d in D}: rent[d] > 0;
param capacity := 60 * towns / depots;
param distance{d in D, t in T} := sqrt(sum{k in 1..2} (place[d, k] - place[depots + t, k]) ** 2);

var open{D} binary;
var share{D, T} >= 0;

minimize cost: sum{d in D} (rent[d] * open[d] + sum{t in T} distance[d, t] * share[d, t]);
s.t. served{t in T}: sum{d in D} share[d, t] = 1;
s.t. fits{d in D}: sum{t in T} demand[t] * share[d, t] <= capacity * open[d];
s.t. only_if_open{d in D, t in T}: share[d, t] <= open[d];

solve;
printf "cost %.1f\n", cost;
printf{d in D} "depot %d: %.2f\n", d, abs(open[d]);
end;
