-- ARGV[2..] holds four values an event: the arguments of add_event, less the number.
local fresh, claimed = {}, {}
for i = 2, #ARGV, 4 do
  local key, sent = ARGV[i], ARGV[i + 2]
  if sent == '' then
    fresh[#fresh + 1] = i
  elseif not (claimed[key .. sent] or redis.call('ZSCORE', prefix .. 'user:' .. key, sent)) then
    fresh[#fresh + 1] = i
    claimed[key .. sent] = true
  end
end

local first = take_numbers(#fresh)
for position, i in ipairs(fresh) do
  add_event(ARGV[i], ARGV[i + 1], first + position - 1, ARGV[i + 2], ARGV[i + 3])
end
return #fresh
