-- ARGV[2..5]: the visitor's key, the account's key, and the account's id as text and as JSON.
local visitor, account, account_id, account_name = unpack(ARGV, 2)

local function move_events()
  local user = prefix .. 'user:' .. visitor
  local events = redis.call('ZRANGEBYSCORE', user, '(0', '+inf')
  if events[1] == RESET then
    table.remove(events, 1)
  end
  local first = take_numbers(#events + 1)
  for position, event in ipairs(events) do
    local id = cjson.decode(event)[6]
    local sent = id == cjson.null and '' or '#' .. id
    add_event(account, account_name, first + position - 1, sent, string.match(event, ',(.*)'))
  end
  -- The visitor's sent ids stay, so that a late retry is still a no-op.
  redis.call('ZREMRANGEBYSCORE', user, '0', '+inf')
  redis.call('ZADD', user, last_number, RESET)
  return #events
end

local function hand_over_earlier_visitors()
  local earlier_visitors = redis.call('SMEMBERS', prefix .. 'visitors:' .. visitor)
  redis.call('UNLINK', prefix .. 'visitors:' .. visitor)
  for _, earlier in ipairs(earlier_visitors) do
    local periods = read_periods(earlier)
    for _, period in ipairs(periods) do
      if period[1] == visitor then
        period[1], period[2] = account, account_id
      end
    end
    write_periods(earlier, periods)
    redis.call('SADD', prefix .. 'visitors:' .. account, earlier)
  end
end

-- Starts a period, or extends the last one if this is only another login to the same account.
local function record_merge()
  local periods = read_periods(visitor)
  local last = periods[#periods]
  local erased_at = redis.call('HGET', prefix .. 'erasures', visitor) or '-inf'
  if not last or tonumber(last[4]) <= tonumber(erased_at) then
    periods[#periods + 1] = {account, account_id, erased_at, now}
  elseif last[1] == account then
    last[4] = now
  else
    periods[#periods + 1] = {account, account_id, last[4], now}
  end
  write_periods(visitor, periods)
  redis.call('SADD', prefix .. 'visitors:' .. account, visitor)
end

local moved = move_events()
hand_over_earlier_visitors()
record_merge()
return moved
