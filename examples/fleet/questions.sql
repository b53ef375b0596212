-- Questions about a fleet. Each runs as it stands in `frametap query`, in Spark, and in DuckDB with one macro.

-- Which function loses most time? The inner query counts a frame once, even if several flight recordings have it.
select culprit, count(*) as frames, sum(lost_ns) as lost_ns
from (select coalesce(function, cause) as culprit, max(lost_ns) as lost_ns
      from slow_frames group by 1, frame, start_ns) as once
group by 1 order by lost_ns desc, culprit limit 10;

-- Which build stutters?
select tags.value as build, count(*) as frames, median(duration_ns) as median_ns,
       percentile(duration_ns, 0.99) as p99_ns, stddev(duration_ns) as stddev_ns
from frames join tags using (capture)
where tags.key = 'build' and duration_ns is not null group by 1 order by 1;

-- Which device has the worst frames?
select coalesce(device, 'unknown') as device, count(distinct capture) as captures, max(frames.duration_ns) as worst_ns
from frames join captures using (capture) group by 1 order by 1;

-- Where do the threads spend their time, outside the calls and zones inside?
select name, count(*) as calls, sum(self_ns) as self_ns from spans group by 1 order by self_ns desc, name limit 10;

-- Which files could not be read?
select path from captures where status = 'skipped' order by 1;
