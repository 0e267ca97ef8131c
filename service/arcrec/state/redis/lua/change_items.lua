-- ARGV[2..] holds five values an item: its id, then each field as JSON.
local first = take_numbers((#ARGV - 1) / 5)
for i = 2, #ARGV, 5 do
  local item_id = ARGV[i]
  for offset, field in ipairs({'hidden:', 'title:', 'tags:', 'like:'}) do
    if ARGV[i + offset] ~= 'null' then
      redis.call('HSET', prefix .. 'items', field .. item_id, ARGV[i + offset])
    end
  end
  redis.call('ZADD', prefix .. 'changes', digits(first + (i - 2) / 5), 'i' .. item_id)
end
