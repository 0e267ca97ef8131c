-- KEYS[2..] are users; ARGV is the mark. Returns JSON: [position, members] for each user with any.
local above = '(' .. (ARGV[1] == store_id and ARGV[2] or '0')
local found = {}
for i = 2, #KEYS do
  local members = redis.call('ZRANGEBYSCORE', KEYS[i], above, '+inf')
  if #members > 0 then
    found[#found + 1] = json_array({i - 2, json_array(members)})
  end
end
return json_array(found)
