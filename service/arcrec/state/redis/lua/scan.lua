-- ARGV: the user key and number to go on after, the highest number wanted, and the page size.
-- Returns JSON: [user_id, events] for each user; then, unless this is the end, where to go on.
local from_key, up_to, room = ARGV[1], ARGV[3], tonumber(ARGV[4])
local keys = redis.call('ZRANGEBYLEX', prefix .. 'users', '[' .. from_key, '+', 'LIMIT', 0, room)

local found = {}
for _, key in ipairs(keys) do
  local user = prefix .. 'user:' .. key
  local above = key == from_key and ARGV[2] or '0'
  local members = redis.call('ZRANGEBYSCORE', user, '(' .. above, up_to, 'LIMIT', 0, room)
  if #members > 0 and members[#members] ~= RESET then
    local name = redis.call('ZRANGEBYSCORE', user, '0', '0')[1]
    found[#found + 1] = json_array({name, json_array(members)})
  end
  if #members == room then
    return {json_array(found), key, redis.call('ZSCORE', user, members[room])}
  end
  room = room - math.max(#members, 1)
  if room == 0 then
    return {json_array(found), key, up_to}
  end
end
return {json_array(found)}
