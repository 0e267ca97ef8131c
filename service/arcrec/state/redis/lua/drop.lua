-- ARGV: the user key to go on after, the highest number to drop, and the page size.
-- Returns the count of events dropped; then, unless this is the end, where to go on.
local up_to = ARGV[2]
local keys = redis.call('ZRANGEBYLEX', prefix .. 'users', '(' .. ARGV[1], '+', 'LIMIT', 0, ARGV[3])

local dropped = 0
for _, key in ipairs(keys) do
  local user = prefix .. 'user:' .. key
  local above = '(' .. (redis.call('ZSCORE', user, RESET) or '0')
  dropped = dropped + redis.call('ZREMRANGEBYSCORE', user, above, up_to)
  redis.call('ZREMRANGEBYSCORE', user, '-' .. up_to, '(0')
  if redis.call('ZCOUNT', user, above, '+inf') == 0 then
    redis.call('ZREMRANGEBYSCORE', user, '0', '0')
    if redis.call('ZCOUNT', user, '-inf', '0') == 0 then
      redis.call('ZREM', prefix .. 'users', key)
    end
  end
end
return {dropped, keys[#keys]}
