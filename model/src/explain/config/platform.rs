//! What the platform must be told for the budget and the shutdown to hold.

use super::Prescription;
use crate::library::Template;
use crate::system::Portion;

pub(super) static TEMPLATES: &[Template] = &[
    Template {
        id: "kubernetes",
        title: "Kubernetes Deployment",
        language: "yaml",
        when: "«?kubernetes»«?drain»",
        code: &["
spec:
  minReadySeconds: «platform.wave»
«?rollout»  strategy:
«?rollout»    type: RollingUpdate
«?rollout»    rollingUpdate:
«?rollout»      maxSurge: «max_surge|25%»
«?rollout»      maxUnavailable: «max_unavailable|25%»
  template:
    spec:
      terminationGracePeriodSeconds: «platform.grace»
«?platform.pre_stop»      containers:
«?platform.pre_stop»        - name: app # your container's name
«?platform.pre_stop»          lifecycle:
«?platform.pre_stop»            preStop:
«?platform.pre_stop»              sleep:
                seconds: «platform.pre_stop»"],
        note: &["
Merge this into the Deployment.
The grace period holds the «platform.pre_stop:words» pre-stop sleep, the «drain:words» drain and the close.
Before Kubernetes 1.30, write the sleep as exec: {command: [sleep, \"«platform.pre_stop»\"]}.
«?platform.wave»minReadySeconds spaces the rollout's waves as the budget assumes.
Keep the autoscaler's maxReplicas at «platform.max_replicas» or less."],
        ..Template::PLATFORM
    },
    Template {
        id: "ecs-terraform",
        title: "ECS, in Terraform",
        language: "hcl",
        when: "«?ecs»«?drain»",
        code: &[r#"
resource "aws_lb_target_group" "app" {
  deregistration_delay = «platform.pre_stop|0»
}

resource "aws_ecs_task_definition" "app" {
  container_definitions = jsonencode([{
    name        = "«name»"
    stopTimeout = «platform.grace»
  }])
}
«?rollout»
«?rollout»resource "aws_ecs_service" "app" {
  # With fewer than «platform.stalls_under» tasks running, these round to none and a deploy stalls.
  deployment_maximum_percent         = «platform.maximum_percent»
  deployment_minimum_healthy_percent = «platform.healthy_percent»
«?rollout»}"#],
        note: &["
Merge these arguments into your resources.
A task keeps its connections through the deregistration delay, and only then gets SIGTERM.
«?platform.stalls_under»To deploy with «platform.replicas» running, raise deployment_maximum_percent to «platform.percent_for_one» for that deploy only.
«?platform.past_fargate»Fargate refuses a stopTimeout over 120 s: shorten the drain, or run on EC2.
Keep autoscaling's maximum at «platform.max_replicas» or less."],
        ..Template::PLATFORM
    },
    Template {
        id: "cloud-run",
        title: "Cloud Run",
        language: "sh",
        when: "«?cloud_run»",
        code: &[r#"
gcloud run services update "$SERVICE" \
  --concurrency «platform.concurrency» \
  --max-instances «platform.max_replicas»"#],
        note: &["
The maximum is per revision, and a spike can pass it for a while.
SIGKILL follows SIGTERM after 10 s, which no setting changes.
With request-based billing an idle instance gets no CPU, so the pool's timers run late."],
        ..Template::PLATFORM
    },
    Template {
        id: "systemd",
        title: "systemd unit",
        language: "ini",
        when: "«?static»«?drain»",
        code: &["
[Service]
KillMode=mixed
TimeoutStopSec=«platform.grace»"],
        note: &["
Only the main process gets SIGTERM, so it can drain its workers for «drain:words» before SIGKILL."],
        ..Template::PLATFORM
    },
    Template {
        id: "lambda-concurrency",
        title: "Reserved concurrency",
        language: "sh",
        when: "«?platform.reserved»",
        code: &[r#"
aws lambda put-function-concurrency --function-name "$FUNCTION" \
  --reserved-concurrent-executions «platform.reserved»"#],
        note: &["
In Terraform this is reserved_concurrent_executions.
Invocations past it are throttled, and 100 of the account's limit must stay unreserved.
«!release»SIGTERM arrives only if an extension, such as Lambda Web Adapter, is registered, and leaves about 300 ms to close the pool.
To confirm it, compare ConcurrentExecutions with DatabaseConnections in CloudWatch."],
        ..Template::PLATFORM
    },
];

const FARGATE_STOP_TIMEOUT: u32 = 120;
const CLOUD_RUN_CONCURRENCY: u32 = 1000;

impl Prescription<'_> {
    pub(super) fn platform_number(&self, name: &str) -> Option<f64> {
        let servers = self.service.runtime.servers();
        let positive = |count: u32| Some(count).filter(|count| *count > 0);
        let number = match name {
            "replicas" => servers?.replicas,
            "max_replicas" => servers?.max_replicas,
            "concurrency" => {
                let all = servers?
                    .threads
                    .map(|each| each.saturating_mul(servers.map_or(1, |it| it.processes)));
                all?.min(CLOUD_RUN_CONCURRENCY)
            }
            "reserved" => self.lambda?.reserved_concurrency,
            "pre_stop" => positive(self.shutdown?.pre_stop_s)?,
            "grace" => self.shutdown?.grace_period_s,
            "past_fargate" => {
                positive(self.shutdown?.grace_period_s.saturating_sub(FARGATE_STOP_TIMEOUT))?
            }
            "wave" => positive(self.rollout?.wave_s)?,
            "maximum_percent" => 100 + self.surge_percent()?,
            "healthy_percent" => 100 - self.unavailable_percent()?,
            "stalls_under" => {
                let percent = self.surge_percent()?.max(self.unavailable_percent()?);
                Some(100_u32.div_ceil(positive(percent)?))
                    .filter(|tasks| servers.is_some_and(|it| *tasks > it.replicas))?
            }
            "percent_for_one" => 100 + Portion::least_percent(1, servers?.replicas),
            _ => unreachable!("bug: {name} is not a value"),
        };
        Some(number.into())
    }

    fn surge_percent(&self) -> Option<u32> {
        self.percent(self.service.runtime.servers()?.max_surge, self.rollout?.max_surge)
    }

    fn unavailable_percent(&self) -> Option<u32> {
        self.percent(self.service.runtime.servers()?.max_unavailable, self.rollout?.max_unavailable)
    }

    /// ECS takes only percentages, and rounds the tasks that they allow down.
    fn percent(&self, given: Option<Portion>, tasks: u32) -> Option<u32> {
        match given {
            Some(Portion::Percent(percent)) => Some(percent),
            _ => Some(Portion::least_percent(tasks, self.service.runtime.servers()?.max_replicas)),
        }
    }
}
