-- For wrk: gets instances at random. Its arguments are a file of IIDs, and how many milliseconds
-- each connection waits between requests. Prints the figures as JSON, on the last line.
local requests = {}

function init(arguments)
  for iid in io.lines(arguments[1]) do
    requests[#requests + 1] = wrk.format("GET", "/v1/instances/Customer/" .. iid)
  end
  local pause_ms = tonumber(arguments[2])
  if pause_ms > 0 then
    delay = function() return math.random(0, 2 * pause_ms) end
  end
end

function request()
  return requests[math.random(#requests)]
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format(
    '{"requests": %d, "seconds": %f, "bytes": %d, "refused": %d, "broken": %d,' ..
    ' "p50_us": %d, "p99_us": %d, "max_us": %d}',
    summary.requests, summary.duration / 1e6, summary.bytes, errors.status,
    errors.connect + errors.read + errors.write + errors.timeout,
    latency:percentile(50), latency:percentile(99), latency.max))
end
