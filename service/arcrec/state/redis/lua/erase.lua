-- ARGV[2] is the user's key.
local function forget_merges(visitor, account)
  local kept = {}
  for _, period in ipairs(read_periods(visitor)) do
    if period[1] ~= account then
      kept[#kept + 1] = period
    end
  end
  write_periods(visitor, kept)
end

local keys = {ARGV[2]}
while #keys > 0 do
  local key = table.remove(keys)
  local user, visitors = prefix .. 'user:' .. key, prefix .. 'visitors:' .. key
  -- Deleting first lets the script go on when Redis is at its memory limit.
  redis.call('UNLINK', user)
  redis.call('ZREM', prefix .. 'users', key)
  for _, visitor in ipairs(redis.call('SMEMBERS', visitors)) do
    forget_merges(visitor, key)
    keys[#keys + 1] = visitor
  end
  redis.call('UNLINK', visitors)

  local number = digits(take_numbers(1))
  redis.call('ZADD', user, number, RESET)
  redis.call('HSET', prefix .. 'erasures', key, now)
  redis.call('ZADD', prefix .. 'changes', number, 'e' .. key)
end
