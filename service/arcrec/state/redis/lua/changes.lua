-- ARGV[2..4]: the mark and the page size.
-- Returns the mark that this page reaches, whether it starts from nothing, items and erasures.
local complete = ARGV[2] ~= store_id or tonumber(ARGV[3]) > tonumber(last_number)
local page = redis.call('ZRANGEBYSCORE', prefix .. 'changes', '(' .. (complete and '0' or ARGV[3]),
  '+inf', 'WITHSCORES', 'LIMIT', 0, ARGV[4])

local items, erasures = {}, {}
for i = 1, #page, 2 do
  local kind, id = string.sub(page[i], 1, 1), string.sub(page[i], 2)
  if kind == 'i' then
    items[#items + 1] = {id, unpack(redis.call('HMGET', prefix .. 'items',
      'hidden:' .. id, 'title:' .. id, 'tags:' .. id, 'like:' .. id))}
  else
    erasures[#erasures + 1] = {id, digits(page[i + 1]), redis.call('HGET', prefix .. 'erasures', id)}
  end
end
local reached = #page == 2 * ARGV[4] and digits(page[#page]) or last_number
return {store_id, reached, complete and 1 or 0, items, erasures}
