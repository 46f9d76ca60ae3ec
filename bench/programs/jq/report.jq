def total: [.items[] | (.count | numbers) * .price] | add // 0;

{
  regions: (group_by(.customer.region) | map({region: .[0].customer.region, total: map(total) | add})),
  largest: (sort_by(-total, .id) | .[:5] | map(.id)),
  words: (reduce (.[].note | split(" ")[]) as $word ({}; .[$word] += 1)),
  paths: ([paths(type == "number")] | length),
  unknown: ([.[].items[] | try (.count + 1 | empty) catch 1] | add),
  text: (map(with_entries(.key |= ascii_upcase) | tojson | fromjson | .NOTE | @base64) | unique | length)
}
